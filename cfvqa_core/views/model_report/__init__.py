"""The model report in words, charts and pictures: for the page, a file and a notebook alike."""
