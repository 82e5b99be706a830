"""What is kept from a running line: pictures of items to learn from, and stretches of belt to replay."""
