"""Find the objects in a photo: DETR names them, and SAM outlines them."""
