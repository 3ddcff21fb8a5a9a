// swift-tools-version: 6.0

import PackageDescription

// On Linux, DocQuery uses PCRE2, libcurl and xxHash. On Apple's platforms, or with this variable, it needs only the toolchain.
let isToolchainOnly: Bool = Context.environment["DOCSHELL_TOOLCHAIN_ONLY"] != nil
let swiftFlag: [SwiftSetting] = isToolchainOnly ? [] : [.define("USES_SYSTEM_LIBRARIES", .when(platforms: [.linux]))]
let cFlag: [CSetting] =
    isToolchainOnly ? [.define("TOOLCHAIN_ONLY")] : [.define("USES_SYSTEM_LIBRARIES", .when(platforms: [.linux]))]

// Only Apple's tools read the manifest, and elsewhere a resource would bring a bundle with it.
let privacyManifest: String = "PrivacyInfo.xcprivacy"
#if os(macOS)
    let isOnMac: Bool = true
#else
    let isOnMac: Bool = false
#endif

func onLinux(_ shim: String) -> [Target.Dependency] {
    isToolchainOnly ? [] : [.target(name: shim, condition: .when(platforms: [.linux]))]
}

/// What the program's build does to a module. Optimising for size is a little quicker, and serves those that do little
/// for each document. Not optimising is five times quicker, but would double the time of a start or of a request.
enum Optimization: String {
    case speed = "-O"
    case size = "-Osize"
    case none = "-Onone"

    /// The Makefile asks for it, as SwiftPM does not let an app depend on a package with such a flag.
    var settings: [SwiftSetting] {
        Context.environment["DOCSHELL_PROGRAM"] == nil ? [] : [.unsafeFlags([rawValue], .when(configuration: .release))]
    }
}

func module(
    _ name: String, _ imports: [Target.Dependency], _ optimization: Optimization = .speed, settings: [SwiftSetting] = []
) -> Target {
    .target(name: name, dependencies: imports, swiftSettings: settings + optimization.settings)
}

let core: [Target.Dependency] = ["DocBase", "DocCore"]
let sources: [Target.Dependency] = core + ["DocSource"]
let files: [Target.Dependency] = sources + ["DocFiles"]
let engine: [Target.Dependency] = files + ["DocSyntax", "DocOutput", "DocEngine"]

/// docs/architecture.md says what each module holds. Each names all that it imports: SwiftPM compiles a module again
/// only when a direct dependency has changed, and would otherwise link it against an outdated layout.
let libraryModules: [Target] = [
    module("DocBase", ["DocLibc"]),
    .target(
        name: "DocCore", dependencies: ["DocBase", "CDocScan", "DocLibc"] + onLinux("CDocPCRE2"),
        swiftSettings: swiftFlag),
    module("DocSource", core),
    module("DocSyntax", sources, .size),
    module("DocPlan", sources + ["DocSyntax"], .size),
    module("DocFiles", sources + ["CDocCodecs"]),
    module("DocHTTP", files + onLinux("CDocCurl"), .size, settings: swiftFlag),
    module("DocSchema", core),
    module("DocOutput", files + ["DocSyntax"]),
    module("DocEngine", files + ["DocSyntax", "DocPlan", "DocSchema", "DocOutput"], .size),
    module("DocTools", engine, .none),
    .target(
        name: "DocQuery", dependencies: engine + ["DocHTTP"], exclude: isOnMac ? [] : [privacyManifest],
        resources: isOnMac ? [.copy(privacyManifest)] : nil),
]
let programModules: [Target] = [
    module("DocDatabase", files, .size),
    module("DocSQLite", sources + ["DocDatabase", "CDocClients"]),
    module("DocPostgres", sources + ["DocDatabase", "CDocClients"]),
    module("DocMongo", sources + ["DocDatabase", "CDocClients"]),
    module("DocMerge", files, .size),
    module("DocServer", engine + ["DocPlan", "CDocDaemon"], .size),
    module("DocTerminal", engine + ["DocTools", "CEditLine"], .size),
    .executableTarget(
        name: "DocShell",
        dependencies: engine + [
            "DocHTTP", "DocServer", "DocSQLite", "DocPostgres", "DocMongo", "DocMerge", "DocTools", "DocTerminal",
        ], swiftSettings: Optimization.size.settings),
]

// pkg-config would also have these libraries linked, and they are to be loaded on first use. DocQuery needs none of them.
let headerFolders: [String] =
    ["postgresql", "libmongoc-1.0", "libbson-1.0"].map { "/usr/include/" + $0 }
    + ["/opt/homebrew", "/usr/local"].flatMap { prefix in
        ["libpq/include", "libmicrohttpd/include"].map { "\(prefix)/opt/\($0)" }
            + ["libmongoc", "libbson"].map { "\(prefix)/opt/mongo-c-driver@1/include/\($0)-1.0" }
    }
let clientHeaders: [CSetting] = [.unsafeFlags(headerFolders.map { "-I" + $0 })]

// Target names must be unique among all of an app's dependencies, hence their prefix.
let shims: [Target] = [
    .target(name: "CDocScan"),
    .target(name: "CDocSystem", cSettings: cFlag),
    .target(name: "CDocDaemon", cSettings: clientHeaders),
    .target(name: "CDocClients", cSettings: clientHeaders),
    .target(
        name: "CDocCodecs", cSettings: cFlag,
        linkerSettings: [.linkedLibrary("iconv", .when(platforms: [.macOS, .iOS]))]),
    .target(name: "DocLibc", dependencies: ["CDocSystem"]),
    .target(name: "CEditLine", linkerSettings: [.linkedLibrary("edit")]),
]
let systemShims: [Target] = [
    .target(name: "CDocCurl"), .systemLibrary(name: "CDocPCRE2", providers: [.apt(["libpcre2-dev"])]),
]

// The fuzzer has no `main` and reaches into the library, so only scripts/fuzz can build it.
let fuzzer: Target = .executableTarget(
    name: "Fuzzer", dependencies: ["DocQuery", "DocTools"], path: "Tests/DocQueryTests/Properties",
    swiftSettings: [.define("FUZZING"), .unsafeFlags(["-parse-as-library"])])
let tests: Target = .testTarget(name: "DocQueryTests", dependencies: ["DocQuery", "DocTools"])

// These see the library as an app does. scripts/doc_samples.py takes all but the probe from the docs, for `make test`.
func app(_ name: String, in folder: String = ".build/samples") -> Target {
    .executableTarget(name: name, dependencies: ["DocQuery"], path: "\(folder)/\(name)", packageAccess: false)
}
let apps: [Target] = [
    app("Readme"), app("MyApp"), app("Probe", in: "Tests"),
    .testTarget(
        name: "AppTests", dependencies: ["DocQuery", "MyApp"], path: ".build/samples/AppTests", packageAccess: false),
]

// The Swift tests do not reach the program's own modules, so their build has the apps instead.
let isForTests: Bool = Context.environment["DOCSHELL_SAMPLES"] != nil
let program: [Product] = isForTests ? [] : [.executable(name: "docshell", targets: ["DocShell"])]
let modules: [Target] = libraryModules + (isForTests ? apps : programModules)

let package = Package(
    name: "docshell",
    // The first with Int128, for exact decimals, and with the standard library's atomics.
    platforms: [.macOS(.v15), .iOS(.v18)],
    products: [.library(name: "DocQuery", targets: ["DocQuery"])] + program,
    targets: modules + shims + (isToolchainOnly ? [] : systemShims)
        + [Context.environment["DOCSHELL_FUZZ"] == nil ? tests : fuzzer]
)
