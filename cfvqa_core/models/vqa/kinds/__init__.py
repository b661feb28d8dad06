"""One file for each kind of VQA model, with its `KIND` and its class `Model`."""
