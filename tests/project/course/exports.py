"""Synthetic downloads and exports, in the formats of docs/platforms.md."""

import re

TIME, ATTEMPT = "Oct 10, 2025 1022 AM", "attempt_2025-10-10-10-22-00"
TITLE = "Mixture of Bernoullis"


def format_moodle_path(name):
    return f"{name}_assignsubmission_file/mixture.py"


MOODLE_NAMES = [format_moodle_path("Ann Lee_11"), format_moodle_path("Bo Wu_12")]
MOODLE = """Identifier,Full name,Email address,Status,Grade,Maximum grade,Feedback comments
Participant 11,Ann Lee,alee@example.org,Submitted,{},20.00,"Old, and
kept"
Participant 12,Bo Wu,bwu@example.org,Submitted,{},20.00,
Participant 13,Cy Roy,croy@example.org,No submission,{},20.00,
"""
MOODLE_GERMAN = """ID;Vollständiger Name;E-Mail-Adresse;Status;Bewertung;Bestwertung;Feedback
Teilnehmer/in11;Ann Lee;alee@example.org;Abgegeben;{};20,00;
Teilnehmer/in12;Bo Wu;bwu@example.org;Abgegeben;{};20,00;
Teilnehmer/in13;Cy Roy;croy@example.org;Keine Abgabe;{};20,00;
"""
MOODLE_TEAMS = """Identifier,Full name,Group,Grade,Maximum grade
Participant 11,Ann Lee,Red,{},20.00
Participant 12,Bo Wu,Blue,{},20.00
Participant 13,Cy Roy,Blue,{},20.00
"""

CANVAS_NAMES = ["leeann_101_5001_mixture.py", "wubo_102_5002_mixture.py"]
CANVAS = f"""\ufeffStudent;ID;SIS Login ID;Section;Quiz (7);{TITLE} (8);Current Score
;;;;;Manual Posting;
    Points Possible;;;;20,00;20,00;(read only)
Lee, Ann;101;alee;L1;EX;{{}};90,5
Wu, Bo;102;bwu;L1;3,50;{{}};N/A
Roy, Cy;103;croy;L2;;{{}};
Student, Test;9;;L1;;;
"""
CANVAS_UPLOAD = f"""\ufeffStudent;ID;SIS Login ID;Section;{TITLE} (8)
;;;;Manual Posting
    Points Possible;;;;20,00
Lee, Ann;101;alee;L1;{{}}
Wu, Bo;102;bwu;L1;{{}}
Roy, Cy;103;croy;L2;{{}}
"""

BRIGHTSPACE_NAMES = [f"2-77 - Ann Lee - {TIME}/mixture.py", f"1-77 - Bo Wu - {TIME}/mixture.py"]
BRIGHTSPACE = """OrgDefinedId,Username,Last Name,First Name,\
A3 Points Grade <Numeric MaxPoints:20 Weight:5>,End-of-Line Indicator
#001,#alee,Lee,Ann,{},#
#002,#bwu,Wu,Bo,{},#
#003,#croy,Roy,Cy,{},#
"""
BRIGHTSPACE_FRENCH = """Code défini,Nom d'utilisateur,Nom,Prénom,\
A3 Note en points <Numérique PointsMax:20>,Indicateur de fin de ligne
#001,#alee,Lee,Ann,{},#
#002,#bwu,Wu,Bo,{},#
#003,#croy,Roy,Cy,{},#
"""

BLACKBOARD_NAMES = [f"A3_alee_{ATTEMPT}_mixture.py", f"A3_bwu_{ATTEMPT}_mixture.py"]
BLACKBOARD = f"""Last Name,First Name,Username,Student ID,Total [Total Pts: up to 30 Score] |1,\
Quiz [Total Pts: 10 Score] |2,HW3: {TITLE} [Total Pts: 20 Score] |3
Lee,Ann,alee,001,1.00,1.00,{{}}
Wu,Bo,bwu,002,,,{{}}
Roy,Cy,croy,003,,,{{}}
"""
BLACKBOARD_UPLOAD = f"""Last Name,First Name,Username,Student ID,\
HW3: {TITLE} [Total Pts: 20 Score] |3
Lee,Ann,alee,001,{{}}
Wu,Bo,bwu,002,{{}}
Roy,Cy,croy,003,{{}}
"""


def translate_export(export, *pairs):
    for english, translated in pairs:
        export = export.replace(english, translated)
    return export


SPANISH = (
    (
        "Last Name,First Name,Username,Student ID",
        "Apellidos,Nombre,Nombre de usuario,Id. de alumno",
    ),
    ("Total Pts", "Puntos totales"),
    ("up to", "hasta"),
    ("Score", "Puntuación"),
)
GERMAN = ("Student;ID", "Studierende;ID"), ("Section", "Abschnitt"), ("Points Possible", "Punkte")

# Each platform's names for Ann's and Bo's files, its export, and the upload, with {} for each mark.
TERMS = {
    "canvas": (CANVAS_NAMES, CANVAS, CANVAS_UPLOAD),
    "canvas in German": (
        CANVAS_NAMES,
        translate_export(CANVAS, *GERMAN),
        translate_export(CANVAS_UPLOAD, *GERMAN),
    ),
    "moodle": (MOODLE_NAMES, MOODLE, MOODLE),
    "moodle in German": (MOODLE_NAMES, MOODLE_GERMAN, MOODLE_GERMAN),
    "brightspace": (BRIGHTSPACE_NAMES, BRIGHTSPACE, BRIGHTSPACE),
    "brightspace in French": (BRIGHTSPACE_NAMES, BRIGHTSPACE_FRENCH, BRIGHTSPACE_FRENCH),
    "blackboard": (BLACKBOARD_NAMES, BLACKBOARD, BLACKBOARD_UPLOAD),
    "blackboard in Spanish": (
        BLACKBOARD_NAMES,
        translate_export(BLACKBOARD, *SPANISH),
        translate_export(BLACKBOARD_UPLOAD, *SPANISH),
    ),
}


def fill_upload(template, *marks):
    """Return the upload with `marks` in the rows that have {}. A row with no mark is left out."""
    remaining, rows = iter(marks), []
    for row in re.findall(r'(?:[^"\n]|"[^"]*")*\n', template):
        mark = next(remaining) if "{}" in row else None
        rows.append("" if mark == "" else row.format(mark))
    return "".join(rows)
