from reward_lab.tui.app.widgets.editor import Glossary as Glossary  # MOVED
