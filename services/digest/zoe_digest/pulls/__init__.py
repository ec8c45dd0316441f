"""Pull requests in GITHUB_REPOS. Imported only where there are any."""
