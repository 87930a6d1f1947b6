"""Episodes (the sentences that each user has said) and the user profile that is built from them."""
