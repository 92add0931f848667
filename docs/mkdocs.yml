# The manual as a site. `./dev build` writes it to dist/manual, beside the viewer that its tours use.
site_name: Spanloom
docs_dir: ../target/manual
site_dir: ../dist/manual
# So that the addresses in a page's HTML are relative to its Markdown file.
use_directory_urls: false

exclude_docs: |
  /docs/mkdocs.yml
  *.map
  /assets/javascripts/lunr/
not_in_nav: |
  /assets/
  /tests/

validation:
  anchors: warn
  omitted_files: warn
  unrecognized_links: warn
  # The link to the viewer leaves the manual.
  nav: {not_found: info}

theme:
  name: material
  # The theme would fetch its fonts from another host.
  font: false
  logo: ../icon.svg
  favicon: ../icon.svg
  features: [navigation.sections, navigation.footer, content.code.copy]
  palette:
    - media: '(prefers-color-scheme: light)'
      scheme: default
      toggle: {icon: material/weather-night, name: Switch to dark mode}
    - media: '(prefers-color-scheme: dark)'
      scheme: slate
      toggle: {icon: material/weather-sunny, name: Switch to light mode}

markdown_extensions: [pymdownx.highlight, pymdownx.superfences]
extra_css: [docs/manual.css]
extra_javascript:
  - {path: ../spanloom.js, type: module}

nav:
  - Open the viewer: ../index.html
  - Overview: README.md
  - Tutorial: docs/tutorial.md
  - Guides:
      - docs/findings.md
      - docs/web.md
      - docs/pytorch.md
      - docs/requests.md
      - docs/scheduler.md
      - docs/critical-path.md
      - docs/parallelism.md
      - docs/compare-and-merge.md
      - docs/source.md
  - The viewer:
      - docs/viewer.md
      - docs/analysis.md
      - docs/filters.md
      - docs/sql.md
      - docs/sharing.md
  - Docs sites:
      - docs/embedding.md
      - docs/tours.md
      - docs/element.md
  - Terminal and CI:
      - docs/command.md
      - docs/regressions.md
      - docs/export.md
  - Formats:
      - docs/formats.md
      - docs/trace-event.md
      - docs/profiles.md
      - docs/java.md
      - docs/go.md
      - docs/perf.md
      - docs/call-graph-files.md
      - docs/nsight.md
      - docs/gprofng.md
      - docs/monetdb.md
  - The project:
      - docs/glossary.md
      - docs/performance.md
      - CONTRIBUTING.md
      - docs/architecture.md
      - CHANGELOG.md
