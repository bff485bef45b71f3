"""The ML-backend routes and the review pages."""
