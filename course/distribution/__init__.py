"""What the instructor hands out: the student kit, the hosted autograders and the quiz."""
