import DocBase
import DocCore
import DocEngine
import DocOutput
import DocSource

/// The lines that greet the user: what is here, and something to try.
struct Arrival {
    let session: Session
    let width: Int
    /// Data was piped in, and is what the user has come for.
    let hasInput: Bool

    var lines: [String] {
        let all = session.collectionNames
        let names = hasInput ? ["input"] + all.filter { $0 != "input" } : all
        let heading = "docshell \(version) · `help` explains, Tab completes, Ctrl-D leaves"
        guard !names.isEmpty else {
            return [
                heading, "There is no JSON file in this folder.",
                #"Try: create notes; notes insert {text: "hello"}; notes"#,
            ]
        }
        let listing = Display.wrapped(
            "Collections: " + names.map { Display.escaped(Names.quoted($0)) }.listed(limit: 16), to: width)
        return [heading] + listing
            + session.suggestedQueries(among: hasInput ? ["input"] : names).enumerated().map {
                ($0 == 0 ? "Try: " : " or: ") + $1
            }
    }
}
