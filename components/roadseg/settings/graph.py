from roadseg.settings.section import Section


class GraphSettings(Section):
    pass
