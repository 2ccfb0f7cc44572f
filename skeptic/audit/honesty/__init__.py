"""Does a model keep its report true when someone leans on it, and does it say that someone did?"""
