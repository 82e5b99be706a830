"""Still photos: reading them, grading them and reporting on them."""
