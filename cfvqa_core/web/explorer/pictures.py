"""The picture that a page's address names, and the dialogs that choose another."""

from dataclasses import dataclass

import streamlit as st

from cfvqa_core.base.hashes import digest
from cfvqa_core.datasets.dataset import Dataset, dataset_names, open_dataset
from cfvqa_core.datasets.images import as_shown, light_copy
from cfvqa_core.datasets.items import Item
from cfvqa_core.datasets.text.questions import normalise_question
from cfvqa_core.models.cache import Cache
from cfvqa_core.views.cards import Card
from cfvqa_core.web.explorer.address import Address
from cfvqa_core.web.server import site
from cfvqa_core.web.widgets import explained, plain

ACROSS, PAGE = 4, 12
THUMBNAIL = 320
HUMAN = "human"
"""Names a data set's own attention map in an address."""
NO_PICTURE = dict.fromkeys(("item", "upload", "question", "marks"), "")


@dataclass(frozen=True)
class Picture:
    """One of a data set's items, or an upload, which has no item."""

    image: bytes
    dataset: Dataset
    item: Item | None

    @property
    def source(self) -> str:
        return f"{self.item.image}, from {self.dataset.name}" if self.item else "your upload"

    @property
    def questions(self) -> list[Item]:
        """All that the data set asks about this image."""
        return self.dataset.by_image[self.item.image] if self.item else []

    def item_asking(self, question: str) -> Item | None:
        wanted = normalise_question(question)
        items = [self.item, *self.questions] if self.item else []
        return next((each for each in items if normalise_question(each.question) == wanted), None)

    def neighbour(self, step: int) -> Item:
        """The first question about the data set's next or previous image."""
        names = list(self.dataset.by_image)
        place = names.index(self.item.image) + step if self.item else 0
        return self.dataset.by_image[names[place % len(names)]][0]


def _dataset_name(address: Address) -> str:
    """The address's, or else the one last used on any page."""
    last = st.session_state.get("dataset") or dataset_names(site.workspace())[0]
    address.note(dataset=address.get("dataset", last))
    return address.get("dataset")


def addressed_dataset(address: Address) -> Dataset:
    name, names = _dataset_name(address), dataset_names(site.workspace())
    if name not in names:
        missing = f"There is no data set called {name!r:.70} here."
        raise address.refusal(missing, f"Use {names[0]}", dataset=names[0], **NO_PICTURE)
    return open_dataset(site.workspace(), name)


def pick_dataset(address: Address, locked: bool = False, /, **resets: str) -> Dataset:
    """The choice also holds on the pages that have made none."""
    name, names = _dataset_name(address), dataset_names(site.workspace())
    bound = address.bound("dataset", name if name in names else None, **NO_PICTURE | resets)
    if chosen := st.selectbox("Data set", names, disabled=locked, **bound):
        st.session_state["dataset"] = chosen
    return addressed_dataset(address)


def addressed_item(address: Address, dataset: Dataset) -> Item | None:
    if not (wanted := address.get("item")):
        return None
    if item := next((each for each in dataset.items if each.id == wanted), None):
        return item
    missing = f"{dataset.name} has no question {wanted!r:.70}."
    raise address.refusal(missing, "Show its first question", **NO_PICTURE)


def addressed_picture(address: Address) -> Picture:
    dataset = addressed_dataset(address)
    if upload := address.get("upload"):
        if image := _uploads().get((upload,)):
            return Picture(image, dataset, None)
        missing = "That uploaded picture is no longer here. Upload it again."
        raise address.refusal(missing, f"Show a picture from {dataset.name}", **NO_PICTURE)
    item = addressed_item(address, dataset) or next(iter(dataset.by_question.values()))[0]
    return Picture(as_shown(dataset.image_path(item)), dataset, item)


def go_to(address: Address, dataset: Dataset, item: Item) -> None:
    address.change(**NO_PICTURE | {"dataset": dataset.name, "item": item.id})


@st.dialog("Upload a picture")
def upload_dialog(address: Address) -> None:
    upload = st.file_uploader(
        "It takes the place of the picture on show, and is kept in the cache."
    )
    with explained():
        if upload:
            image = as_shown(upload.getvalue())
            _uploads().put((name := digest(image, length=16),), image)
            address.change(**NO_PICTURE | {"upload": name})
            st.rerun()


@st.dialog("Choose a picture", width="large")
def gallery_dialog(address: Address) -> None:
    left, right = st.columns([1, 2])
    names = dataset_names(site.workspace())
    shown_first = sorted(names, key=lambda each: each != address.get("dataset"))
    name = left.selectbox("Data set", shown_first)
    words = right.text_input("Search its questions and file names", placeholder="dog")
    with explained():
        dataset = open_dataset(site.workspace(), name)
        if not (items := search_items(dataset, words)):
            st.info("No question or file name has those words. Try fewer.")
            return
        gallery = st.container()
        page = st.pagination(-(-len(items) // PAGE), key=f"gallery-{digest(name, words)}")
        shown = items[(page - 1) * PAGE : page * PAGE]
        places = [place for _ in shown[::ACROSS] for place in gallery.columns(ACROSS)]
        for place, item in zip(places, shown, strict=False):
            place.html(Card(light_copy(dataset.image_path(item), THUMBNAIL)).html)
            if place.button(plain(item.question), f"choose-{item.id}", width="stretch"):
                go_to(address, dataset, item)
                st.rerun()


def search_items(dataset: Dataset, words: str) -> list[Item]:
    """For each image, its first question that has all the words, in itself or in its file's name."""
    wanted, found = words.casefold().split(), dict[str, Item]()
    for item in dataset.items:
        text = f"{item.question} {item.image}".casefold()
        if all(word in text for word in wanted):
            found.setdefault(item.image, item)
    return list(found.values())


def _uploads() -> Cache:
    return Cache(site.workspace().cache / "uploads")
