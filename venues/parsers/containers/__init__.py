"""How files are packed and encoded, whatever they hold."""
