"""Tracing a road map into a graph, and scoring that by APLS."""
