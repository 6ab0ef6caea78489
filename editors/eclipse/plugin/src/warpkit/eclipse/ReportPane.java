package warpkit.eclipse;

import java.util.List;
import java.util.function.Predicate;
import org.eclipse.jface.layout.GridDataFactory;
import org.eclipse.jface.layout.GridLayoutFactory;
import org.eclipse.jface.resource.JFaceResources;
import org.eclipse.swt.SWT;
import org.eclipse.swt.custom.SashForm;
import org.eclipse.swt.custom.StyleRange;
import org.eclipse.swt.custom.StyledText;
import org.eclipse.swt.widgets.Combo;
import org.eclipse.swt.widgets.Composite;
import org.eclipse.swt.widgets.Tree;
import org.eclipse.swt.widgets.TreeColumn;
import org.eclipse.swt.widgets.TreeItem;

/** The six parts, a curve and the advice, all as warpkit gives them. */
final class ReportPane {
    private static final List<String> CURVES = List.of("threads", "registers", "shared");

    private final Tree parts;
    private final Combo curveChoice;
    private final Curve curve;
    private final StyledText advice;
    private Json kernel = new Json(null);

    ReportPane(Composite parent) {
        SashForm sides = new SashForm(parent, SWT.HORIZONTAL);
        GridDataFactory.fillDefaults().grab(true, true).applyTo(sides);
        parts = OccupancyView.named("parts", new Tree(sides, SWT.BORDER));
        new TreeColumn(parts, SWT.LEFT);
        new TreeColumn(parts, SWT.LEFT);

        Composite right = new Composite(sides, SWT.NONE);
        GridLayoutFactory.fillDefaults().applyTo(right);
        curveChoice = OccupancyView.named("curve-choice", new Combo(right, SWT.READ_ONLY));
        curveChoice.setItems("Occupancy against threads per block",
                "Occupancy against registers per thread", "Occupancy against shared memory");
        curveChoice.select(0);
        curveChoice.addListener(SWT.Selection, event -> showCurve());
        curve = OccupancyView.named("curve", new Curve(right));
        advice = OccupancyView.named("advice",
                new StyledText(right, SWT.BORDER | SWT.READ_ONLY | SWT.WRAP | SWT.V_SCROLL));
        advice.setMargins(6, 6, 6, 6);
        GridDataFactory.fillDefaults().grab(true, true).hint(100, 120).applyTo(curve);
        GridDataFactory.fillDefaults().grab(true, true).hint(100, 60).applyTo(advice);
    }

    private void showCurve() {
        curve.show(kernel, CURVES.get(curveChoice.getSelectionIndex()));
    }

    /** Items are reused, so that what is scrolled to or folded stays so while the user types. */
    private void showParts(List<Json> report) {
        int known = parts.getItemCount();
        parts.setItemCount(report.size());
        for (int p = 0; p < report.size(); p++) {
            TreeItem part = parts.getItem(p);
            part.setText(report.get(p).get("title").text());
            part.setFont(JFaceResources.getFontRegistry().getBold(JFaceResources.DEFAULT_FONT));
            List<Json> rows = report.get(p).get("rows").items();
            part.setItemCount(rows.size());
            for (int r = 0; r < rows.size(); r++) {
                part.getItem(r).setText(
                        rows.get(r).items().stream().map(Json::text).toArray(String[]::new));
            }
            if (p >= known) {
                part.setExpanded(true);
            }
        }
        for (TreeColumn column : parts.getColumns()) {
            column.pack();
        }
    }

    private void say(String level, String text) {
        int start = advice.getCharCount();
        advice.append(level + ": " + text + "\n");
        if (!level.equals("note")) {
            advice.setStyleRange(new StyleRange(start, level.length() + 1, null, null, SWT.BOLD));
        }
    }

    private void advise(Json from, Predicate<String> kinds) {
        List<Json> findings = from.get("findings").items();
        for (int i = 0; i < findings.size(); i++) {
            if (kinds.test(findings.get(i).get("kind").text())) {
                say(findings.get(i).get("level").text(), from.get("advice").get(i).text());
            }
        }
    }

    /** Spills are not among the inputs, so they come from the loaded kernel, which may be empty. */
    void show(Json report, Json loaded) {
        kernel = report.get("kernels").get(0);
        showParts(kernel.get("report").items());
        showCurve();
        advice.setText("");
        advise(loaded, "spills"::equals);
        advise(kernel, kind -> true);
        report.get("notes").items().forEach(note -> say("note", note.text()));
    }

    void showProblem(String problem) {
        kernel = new Json(null);
        parts.removeAll();
        showCurve();
        advice.setText("");
        say("error", problem);
    }
}
