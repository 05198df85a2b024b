"""A CSV with one box for each image, in pixels, under named columns in any order."""

from roadseg import storage
from roadseg.artifacts.predictions import Box
from roadseg.artifacts.schema import LabelClass, LabelSchema, TableForm
from roadseg.data.files.naming import IMAGE_SUFFIX
from roadseg.data.tables.sheet import ID_TITLES, Columns, numbers, read_sheet
from roadseg.data.tables.submission import id_keys
from roadseg.errors import InputError
from roadseg.messages import some_of

SIDES = ("x1", "y1", "x2", "y2")
COLUMNS = Columns(
    {
        "id": (*ID_TITLES, "imgname", "file", "imagepath", "imgpath", "filepath", "path"),
        "x1": ("x1", "xmin", "minx", "left"),
        "y1": ("y1", "ymin", "miny", "top"),
        "x2": ("x2", "xmax", "maxx", "right"),
        "y2": ("y2", "ymax", "maxy", "bottom"),
        "width": ("width", "imagewidth", "imgwidth"),
        "height": ("height", "imageheight", "imgheight"),
    },
    required=("id", *SIDES),
    missing="an image and its box. Start it with 'image_name,x1,x2,y1,y2' or 'filename,xmin,ymin,xmax,ymax'.",
    last_resorts=("id", "name"),  # Beside a file's name, these are a row's number and an object's class.
)


class BoxTable:
    def __init__(self, uri: storage.Uri) -> None:
        sheet = read_sheet(uri, COLUMNS)
        self.source = sheet.source
        self.boxes: dict[str, Box] = {}
        """By the image's id. A box has a width and height if the file gives its image's."""
        self.ids = dict(zip(id_keys(sheet["id"]), sheet["id"], strict=True))
        """Those ids as the file spells them."""
        self._rows: dict[str, int] = {}
        faults = []
        columns = [numbers(sheet, role) for role in (*SIDES, "width", "height")]
        for row, key, *cells in zip(sheet.rows, id_keys(sheet["id"]), *columns, strict=True):
            x1, y1, x2, y2, width, height = cells
            if key in self._rows:
                faults.append(f"rows {self._rows[key]} and {row} both give a box for {key}")
            elif None in cells[:4]:
                faults.append(f"row {row} ({key}) lacks a coordinate")
            elif x1 >= x2 or y1 >= y2:
                faults.append(
                    f"row {row} ({key}) is inverted or empty: x {x1:g} to {x2:g}, y {y1:g} to {y2:g}"
                )
            else:
                self.boxes[key] = Box(x1, y1, x2, y2, int(width or 0), int(height or 0))
            self._rows.setdefault(key, row)
        if faults:
            raise InputError(f"{uri}: {some_of(faults, 20)}. Give each image one box, from low to high.")
        if not self.boxes:
            raise InputError(f"{uri} has a header but no rows. Add a box for each image.")
        if max(max(box[:4]) for box in self.boxes.values()) <= 1:
            raise InputError(f"{uri} has no coordinate above 1. Give pixels, not shares of the image's size.")
        titles = {role: title for role, title in sheet.titles.items() if role in COLUMNS.required}
        self.schema = LabelSchema(
            kind="boxes",
            classes=(LabelClass(name="box"),),
            table=TableForm(titles=titles, id_has_suffix=bool(IMAGE_SUFFIX.search(sheet["id"][0]))),
            reading=f"boxes from {', '.join(titles[side] for side in SIDES)}",
        )

    def box_in(self, key: str, width: int, height: int) -> Box:
        """The box of an image of that size, which it must fit."""
        box, where = self.boxes[key], f"{self.source}, row {self._rows[key]}"
        # Some tools give the box's own size under those titles.
        is_own_size = abs(box.width - (box.x2 - box.x1)) <= 1 and abs(box.height - (box.y2 - box.y1)) <= 1
        if box.width and box.height and not is_own_size and (box.width, box.height) != (width, height):
            raise InputError(
                f"{where}: the box is for an image of {box.width} x {box.height} pixels, but {key} has "
                f"{width} x {height}. Give the image as it was labelled, or correct the row."
            )
        if min(box.x1, box.y1) < 0 or box.x2 > width or box.y2 > height:
            raise InputError(
                f"{where}: the box (x {box.x1:g} to {box.x2:g}, y {box.y1:g} to {box.y2:g}) lies outside "
                f"{key}, which has {width} x {height} pixels. Correct it."
            )
        return box._replace(width=width, height=height)
