"""`halfpi-mind` that never believes its term to be over, to show that the chaos run notices."""

from hangable_mind import main

from halfpi_mind.store.term import Term

if __name__ == "__main__":
    Term.end = lambda self, why: None
    Term._keep_time = lambda self: None
    main()
