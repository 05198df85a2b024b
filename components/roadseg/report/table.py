"""Each task's report, by the kind of its label schema."""

from roadseg.report.roads.writing import write_road_report

REPORTS = {"roads": write_road_report}
