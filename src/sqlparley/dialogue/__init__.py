"""Which earlier turns a question leans on, and how similar conversations went on."""
