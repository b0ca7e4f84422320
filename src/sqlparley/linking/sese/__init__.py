"""Track-SQL's Semantic-enhanced Schema Extractor: it scores tables, columns and values."""
