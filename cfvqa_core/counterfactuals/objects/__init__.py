"""From the segmenter's masks to whole objects that can be edited, and the search among them."""
