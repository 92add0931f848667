import javax.tools.ToolProvider;

/** Compiles a file again and again. The arguments are the seconds, the file and the folder for its classes. */
public class Compile {
    public static void main(String[] args) {
        long end = System.nanoTime() + Long.parseLong(args[0]) * 1_000_000_000L;
        while (System.nanoTime() < end) ToolProvider.getSystemJavaCompiler().run(null, null, null, "-d", args[2], args[1]);
    }
}
