"""The formats through which steps meet, their migrations, and how they are published."""
