"""The app: navigation by role, and the HTTP routes."""

import streamlit as st

from cfvqa_core.web.server.access import viewer_is_organiser
from cfvqa_core.web.server.launch import lifespan
from cfvqa_core.web.server.routes import ROUTES
from cfvqa_core.web.widgets import page_style


def main() -> None:
    st.set_page_config(page_icon=":material/compare:", layout="wide")
    # Every page checks the role itself; hiding the navigation is only tidiness.
    pages = [
        st.Page("pages/home.py", title="Home", icon=":material/home:", default=True),
        st.Page("pages/data.py", title="Data", icon=":material/photo_library:"),
        st.Page("pages/model.py", title="Model", icon=":material/fact_check:"),
        st.Page("pages/generator.py", title="Generator", icon=":material/ink_eraser:"),
        st.Page("pages/retrieval.py", title="Retrieval", icon=":material/image_search:"),
        st.Page("pages/attention.py", title="Attention", icon=":material/brush:"),
        st.Page("pages/studies.py", title="Studies", icon=":material/science:"),
        st.Page("pages/results.py", title="Results", icon=":material/monitoring:"),
        st.Page("pages/participant.py", title="Predict the AI", visibility="hidden"),
    ]
    guest = "view" in st.query_params or (st.context.url or "").endswith("/participant")
    page = st.navigation(pages, position="top" if not guest and viewer_is_organiser() else "hidden")
    page_style()
    page.run()


app = st.App(main, routes=ROUTES, lifespan=lifespan)
