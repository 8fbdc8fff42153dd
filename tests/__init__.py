"""The tests of each Part. In the repository, project/ tests the project itself."""
