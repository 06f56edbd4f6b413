"""Word rules for customers' messages and models' replies. Every rule is pure and runs in linear time.

They stand in for a model that is absent or down, and screen a model's replies. They never overrule its reading.
"""
