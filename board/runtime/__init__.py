"""What every job needs: limits and stopping, JIT, atomic files, JSON documents and wording."""
