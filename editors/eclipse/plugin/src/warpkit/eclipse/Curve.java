package warpkit.eclipse;

import java.util.List;
import org.eclipse.swt.SWT;
import org.eclipse.swt.graphics.Color;
import org.eclipse.swt.graphics.GC;
import org.eclipse.swt.graphics.Point;
import org.eclipse.swt.graphics.Rectangle;
import org.eclipse.swt.widgets.Canvas;
import org.eclipse.swt.widgets.Composite;

/** Draws one of the report's curves: steps, each of which holds from the point before it. */
final class Curve extends Canvas {
    private static final Color LINE = new Color(0x00, 0x72, 0xb2);
    private static final Color MARK = new Color(0xcf, 0x22, 0x2e);
    private static final int GAP = 6;

    private List<Json> points = List.of();
    private double current;
    private double occupancy;

    Curve(Composite parent) {
        super(parent, SWT.DOUBLE_BUFFERED | SWT.BORDER);
        setBackground(getDisplay().getSystemColor(SWT.COLOR_LIST_BACKGROUND));
        addPaintListener(event -> paint(event.gc));
    }

    /** An empty kernel clears it. */
    void show(Json kernel, String curveName) {
        Json curve = kernel.get("curves").get(curveName);
        points = curve.get("points").items();
        if (!points.isEmpty()) {
            current = curve.get("current").number();
            occupancy = kernel.get("occupancy").number();
        }
        redraw();
    }

    private Point place(Rectangle plot, double x, double y) {
        double share = Math.min(x / points.get(points.size() - 1).get(0).number(), 1);
        return new Point(plot.x + (int) Math.round(share * plot.width),
                plot.y + (int) Math.round((1 - y) * plot.height));
    }

    private void paintAxes(GC gc, Rectangle plot) {
        double last = points.get(points.size() - 1).get(0).number();
        long step = Long.highestOneBit((long) Math.max(last / 3, 1));
        for (int i = 0; i <= 4 || i * step <= last; i++) {
            Point at = place(plot, i * step, i / 4.0);
            if (i <= 4) {
                gc.setAlpha(50);
                gc.drawLine(plot.x, at.y, plot.x + plot.width, at.y);
                gc.setAlpha(255);
                Point size = gc.textExtent(25 * i + "%");
                gc.drawText(25 * i + "%", plot.x - size.x - GAP, at.y - size.y / 2, true);
            }
            if (i * step <= last) {
                gc.setAlpha(50);
                gc.drawLine(at.x, plot.y, at.x, plot.y + plot.height);
                gc.setAlpha(255);
                String label = step > 1024 ? i * step / 1024 + " KiB" : Long.toString(i * step);
                gc.drawText(label, at.x - gc.textExtent(label).x / 2, plot.y + plot.height + GAP, true);
            }
        }
    }

    private void paint(GC gc) {
        if (points.isEmpty()) {
            return;
        }
        Point margin = gc.textExtent("100%");
        Rectangle area = getClientArea();
        Rectangle plot = new Rectangle(margin.x + 2 * GAP, margin.y,
                area.width - 2 * margin.x - 2 * GAP, area.height - 2 * margin.y - 2 * GAP);
        gc.setAntialias(SWT.ON);
        gc.setForeground(getDisplay().getSystemColor(SWT.COLOR_LIST_FOREGROUND));
        paintAxes(gc, plot);

        gc.setForeground(LINE);
        gc.setLineWidth(2);
        Point before = null;
        for (Json point : points) {
            Point at = place(plot, point.get(0).number(), point.get(1).number());
            if (before != null) {
                gc.drawPolyline(new int[] {before.x, before.y, before.x, at.y, at.x, at.y});
            }
            before = at;
        }
        Point mark = place(plot, current, occupancy);
        gc.setBackground(MARK);
        gc.fillOval(mark.x - 5, mark.y - 5, 10, 10);
    }
}
