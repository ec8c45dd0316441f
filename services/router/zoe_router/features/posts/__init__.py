"""Posts that leave the chat, each from a card with its exact text and destination."""
