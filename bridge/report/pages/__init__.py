"""What each kind of report shows, and the page that holds it."""
