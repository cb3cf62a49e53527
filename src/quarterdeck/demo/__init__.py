"""`qd up --demo`: a made-up repository and board, and a scripted agent that calls no model."""
