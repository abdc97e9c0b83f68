package fogbridge.ifogsim;

/** The requests at a station or on their way to it, and their work. */
final class Load {
    private int running;
    private double backlog;
    private double coming;
    private double lengths;
    private double comingLengths;

    /** A request is on its way. Its {@code work} is what it needs here; its {@code length} is without slowdown. */
    void expect(double work, double length) {
        running++;
        backlog += work;
        coming += work;
        lengths += length;
        comingLengths += length;
    }

    void land(double work, double length) {
        coming -= work;
        comingLengths -= length;
    }

    void serve(double work) {
        backlog -= work;
    }

    void leave(double workLeft, double length) {
        backlog -= workLeft;
        lengths -= length;
        if (--running == 0) { // so that rounding never builds up
            backlog = 0;
            coming = 0;
            lengths = 0;
            comingLengths = 0;
        }
    }

    int running() {
        return running;
    }

    double backlog() {
        return backlog;
    }

    /** The part of the backlog that is on its way. */
    double coming() {
        return coming;
    }

    /** The whole lengths of the same requests as the backlog. */
    double lengths() {
        return lengths;
    }

    double comingLengths() {
        return comingLengths;
    }
}
