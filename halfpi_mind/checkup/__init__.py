"""`doctor`: what a running Mind says of itself and its Hands, and what can be seen in its folder."""
