"""Every setting, declared once, and how presets, files and assignments combine."""
