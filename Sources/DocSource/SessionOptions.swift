import DocBase
import DocCore

package let version: String = "0.3.0"

package struct SessionOptions: Sendable {
    package var format: OutputFormat = .json
    package var isDryRun: Bool = false
    /// A dry run in a folder that does not exist, whose changes are kept.
    package var isInMemory: Bool = false
    package var isReadOnly: Bool = false
    /// A link in the store counts only if it leads to a file there that is not hidden.
    package var confinesLinks: Bool = false
    package var keepsUndoHistory: Bool = true
    /// Whether the reply to a request with credentials may be cached.
    package var cachesPrivateReplies: Bool = true
    package var isStrict: Bool = false
    package var isOffline: Bool = false
    package var failsOnWarning: Bool = false
    /// Leave cells that look like formulas as they are, in what is written and what is read.
    package var isVerbatim: Bool = false
    /// At the prompt: keep `$_`, and show what a write changed.
    package var isInteractive: Bool = false
    /// Whether the first lookup by a key builds its index, as more are likely to follow.
    package var indexesKeysAtOnce: Bool = false

    /// Whether the collection `input` is standard input.
    package var readsStandardInput: Bool = false
    /// An ending that names its format; nil for JSON.
    package var inputFormat: String?
    /// Its lines that are not JSON are passed over.
    package var isLenient: Bool = false
    /// Whether that is a pipe or a file, so that a statement may start with a stage.
    package var hasPipedInput: Bool = false
    /// In seconds, for connecting and for each stall.
    package var timeout: Double = 30
    /// In seconds, for a database file that another program has locked.
    package var lockTimeout: Double = 5
    package var bodyLimit: Int = 4 << 30
    package var undoByteLimit: Int = 256 << 20
    package var stateFolder: String? = Environment.stateFolder
    package var cacheFolder: String? = Environment.cacheFolder
    /// The columns that charts and help may take.
    package var textWidth: @Sendable () -> Int = { 80 }

    /// What reaches addresses other than files.
    package var drivers: [any Driver.Type] = []
    package var databaseDrivers: [any DatabaseDriver.Type] = []
    /// No answer depends on these, which the tests show by switching each off.
    package var rules: [Rule] = Rule.allCases

    package init() {}
}
