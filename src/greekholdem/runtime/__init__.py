"""What every service needs: settings, auth, errors, database, events, metrics and logs."""
