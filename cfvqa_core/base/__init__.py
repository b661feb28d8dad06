"""What every part needs: errors, progress, the workspace, files, hashes, formats and regions."""
