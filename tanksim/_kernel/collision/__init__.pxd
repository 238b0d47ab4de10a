# Shapes, walls, and the grids that find what is near a place.
