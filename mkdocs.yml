# To read the manual as a site: uv run --group docs mkdocs serve
# Its pages must stay readable on GitHub, so they use no syntax that only MkDocs knows.
site_name: e2exact
site_description: Exact methods for Eternity II and other edge-matching puzzles
strict: true
use_directory_urls: false
hooks: [scripts/site_hooks.py]
watch: [README.md, notebooks]
extra_css: [site.css]

# The site loads nothing from outside. So it has no web fonts, and no `repo_url`, for which the
# theme would fetch statistics.
theme:
  name: material
  font: false
  icon:
    logo: material/puzzle
  features: [content.code.copy, navigation.footer, navigation.sections]

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true
      # These are the anchors that GitHub makes.
      slugify: !!python/object/apply:pymdownx.slugs.slugify {kwds: {case: lower}}

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

nav:
  - Start here:
      - Home: index.md
      - Overview and installing: overview.md
      - Tutorial: tutorial.md
      - Glossary: glossary.md
  - Guides:
      - Prove things about a board: proofs.md
      - Hunt endgames: endgames.md
      - Check and publish a claim: checking.md
      - Use your own solver: sat.md
      - Write a suite of formulas: suites.md
      - Run and compare solvers: bench.md
      - Build boards: builders.md
      - Hunt for a record: hunt.md
      - Try a published strategy: presets.md
      - Recombine boards: recombine.md
      - Ask quick questions: tools.md
      - Read, convert and draw: formats.md
      - Run for hours: long-runs.md
  - Notebooks:
      - Prove a band: notebooks/1-prove-a-band.md
      - From a puzzle to CNF: notebooks/2-cnf.md
      - Rigidity: notebooks/3-rigidity.md
      - Build a board: notebooks/4-mosaic.md
      - Endgames: notebooks/5-endgames.md
  - Reference:
      - Commands: commands.md
      - Answers and exit codes: answers.md
      - Python API: api.md
      - Benchmarks: benchmarks.md
  - How it works:
      - Why the proofs are fast: why-fast.md
      - Why the proofs are sound: soundness.md
      - The stand-alone checker: checker.md
      - The verified checker: formal.md
      - Architecture: architecture.md
