"""The app: navigation by role, and the HTTP routes."""

import streamlit as st
from starlette.middleware import Middleware
from starlette.routing import Route

from cfvqa_core.web.organiser import checking
from cfvqa_core.web.participant import routes as participant_routes
from cfvqa_core.web.server import downloads
from cfvqa_core.web.server.access import is_organiser, sign_in
from cfvqa_core.web.server.launch import lifespan
from cfvqa_core.web.widgets import WEB, page_style

ROUTES = [
    *participant_routes.ROUTES,
    *downloads.ROUTES,
    *checking.ROUTES,
    Route("/organiser", sign_in),
]


def main() -> None:
    # A browser would fetch a Material icon from Google, whether named here or taken from the page.
    st.set_page_config(page_icon=WEB / "styles" / "icon.svg", layout="wide")
    # Every page checks the role itself; hiding the navigation is only tidiness.
    pages = [
        st.Page("pages/home.py", title="Home", icon=":material/home:", default=True),
        st.Page("pages/data.py", title="Data", icon=":material/photo_library:"),
        st.Page("pages/model.py", title="Model", icon=":material/fact_check:"),
        st.Page("pages/checking.py", title="Checking", icon=":material/rule:"),
        st.Page("pages/generator.py", title="Generator", icon=":material/ink_eraser:"),
        st.Page("pages/retrieval.py", title="Retrieval", icon=":material/image_search:"),
        st.Page("pages/attention.py", title="Attention", icon=":material/brush:"),
        st.Page("pages/studies.py", title="Studies", icon=":material/science:"),
        st.Page("pages/results.py", title="Results", icon=":material/monitoring:"),
        st.Page("pages/participant.py", title="Predict the AI", visibility="hidden"),
    ]
    guest = "view" in st.query_params or (st.context.url or "").endswith("/participant")
    page = st.navigation(
        pages, position="top" if not guest and is_organiser(st.context) else "hidden"
    )
    page_style()
    page.run()


app = st.App(
    main, routes=ROUTES, middleware=[Middleware(participant_routes.no_such_page)], lifespan=lifespan
)
