"""What the curve editor shows at one step of its history."""

from collections.abc import Mapping
from dataclasses import dataclass

from backvalley.core.figures.scenes.meshes import Mesh
from backvalley.core.figures.scenes.scene import Framing, Handle, Line, Scene, Skin, level_labels
from backvalley.core.importing.curve_draft import Draft
from backvalley.core.importing.visit_import import Arrival
from backvalley.core.model.arrays import Floats
from backvalley.core.model.cohort import Visit
from backvalley.core.model.curve import Curve


@dataclass(frozen=True, eq=False)
class Sheet:
    arrival: Arrival
    mesh: Mesh | None
    framing: Framing
    draft: Draft | None

    @staticmethod
    def of(arrival: Arrival) -> "Sheet":
        """This loads the surface, so it belongs off the window's thread."""
        visit, back = arrival.visit, arrival.back
        mesh = Mesh.for_screen(arrival.source.load()) if arrival.source else None
        framing = Framing()
        if visit:
            x, y, z = ((visit.curve.l5 + visit.curve.c7) / 2).tolist()
            framing = Framing((x, y, z), 1.1 * visit.curve.span, 1.45 * visit.curve.span)
        elif mesh and len(mesh.surface.vertices):
            framing = Framing.around(mesh.surface.vertices)
        draft = Draft.of(back, visit.curve, shaped=visit.confirmed) if visit and back else None
        return Sheet(arrival, mesh, framing, draft)

    @property
    def curve(self) -> Curve | None:
        holder = self.draft or self.arrival.visit
        return holder.curve if holder else None

    def confirmed(self) -> Visit:
        assert self.curve
        return self.arrival.confirmed(self.curve)

    def scene(self, colour: str, clicked: Mapping[str, Floats]) -> Scene:
        """`clicked` are ends that have no curve between them yet."""
        curve, draft, points = self.curve, self.draft, list(clicked.items())
        if draft:
            l5, *inner, c7 = draft.controls
            points = [("L5", l5), *(("", point) for point in inner), ("C7", c7)]
        return Scene(
            self.framing,
            skins=(Skin(self.mesh),) if self.mesh else (),
            lines=(Line(curve.points, colour),) if curve else (),
            labels=level_labels(curve) if curve and not draft else (),
            handles=tuple(Handle(point, colour, name) for name, point in points),
            spine=None if self.mesh else curve,
            synthetic=self.arrival.synthetic,
        )
