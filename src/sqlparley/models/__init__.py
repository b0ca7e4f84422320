"""All contact with language models. Backends are imported only when they are chosen."""
