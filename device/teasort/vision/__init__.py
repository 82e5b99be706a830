"""Find items in a picture, cut them out and describe them. Pictures are uint8 in B, G, R order."""
