"""Finding plans, and closing the bracket around them."""
