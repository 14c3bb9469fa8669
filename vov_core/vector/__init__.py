"""The vector: a LoRA hashed into one short list of integers."""
