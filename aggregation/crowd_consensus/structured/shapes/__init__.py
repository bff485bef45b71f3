"""Geometric kinds: time ranges, boxes, ellipses, polygons, paths, points, masks and tracks."""
