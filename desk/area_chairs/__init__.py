"""What each area chair has to do, and the digest that tells them."""
