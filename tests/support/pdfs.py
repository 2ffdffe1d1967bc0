"""Small PDF files, made on the spot."""

PICTURE = "q 612 0 0 792 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G /F /AHx ID 80> EI Q "  # grey, and as large as the page


def at(left, bottom, text, state=""):
    """Draws text. `state` is operators that set how."""
    return f"q BT /F 11 Tf {state} {left} {bottom} Td ({text}) Tj ET Q "


def pdf(pages, trailer="", fields=()):
    """Each page is a list of lines, or the operators that draw it. `fields` are a form's, on the first page."""
    widgets = " ".join(f"{4 + 2 * len(pages) + n} 0 R" for n in range(len(fields)))
    form = f"/AcroForm << /Fields [{widgets}] >>" if fields else ""
    kids = " ".join(f"{4 + 2 * n} 0 R" for n in range(len(pages)))
    objects = [
        f"<< /Type /Catalog /Pages 2 0 R {form} >>",
        f"<< /Type /Pages /Kids [{kids}] /Count {len(pages)} /MediaBox [0 0 612 792] >>",
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>",
    ]
    for n, lines in enumerate(pages):
        text = "BT /F 11 Tf 14 TL 72 720 Td " + " ".join(f"({line}) Tj T*" for line in lines) + " ET"
        text = lines if isinstance(lines, str) else text
        own = f"/Contents {5 + 2 * n} 0 R /Annots [{'' if n else widgets}]"
        objects.append(f"<< /Type /Page /Parent 2 0 R /Resources << /Font << /F 3 0 R >> >> {own} >>")
        objects.append(f"<< /Length {len(text)} >>\nstream\n{text}\nendstream")
    objects += [f"<< /Type /Annot /Subtype /Widget {field} >>" for field in fields]
    body, table = "%PDF-1.4\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{content}\nendobj\n"
    end = f"trailer\n<< /Size {len(objects) + 1} /Root 1 0 R {trailer} >>\nstartxref\n{len(body)}\n%%EOF\n"
    return (body + table + end).encode("ascii")
