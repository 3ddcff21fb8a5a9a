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

/// docs/architecture.md says what each module holds. Each names all that it imports: SwiftPM compiles a module again
/// only when a direct dependency has changed, and would otherwise link it against an outdated layout.
let modules: [Target] = [
    .target(name: "DocCore", dependencies: ["CDocScan", "DocLibc"] + onLinux("CDocPCRE2"), swiftSettings: swiftFlag),
    .target(name: "DocSource", dependencies: ["DocCore"]),
    .target(name: "DocSyntax", dependencies: ["DocCore", "DocSource"]),
    .target(name: "DocPlan", dependencies: ["DocCore", "DocSource", "DocSyntax"]),
    .target(name: "DocFiles", dependencies: ["DocCore", "DocSource", "CDocCodecs"]),
    .target(
        name: "DocHTTP", dependencies: ["DocCore", "DocSource", "DocFiles"] + onLinux("CDocCurl"),
        swiftSettings: swiftFlag),
    .target(name: "DocDatabase", dependencies: ["DocCore", "DocSource", "DocFiles"]),
    .target(name: "DocSQLite", dependencies: ["DocCore", "DocSource", "DocDatabase", "CDocClients"]),
    .target(name: "DocPostgres", dependencies: ["DocCore", "DocSource", "DocDatabase", "CDocClients"]),
    .target(name: "DocMongo", dependencies: ["DocCore", "DocSource", "DocDatabase", "CDocClients"]),
    .target(name: "DocSchema", dependencies: ["DocCore"]),
    .target(name: "DocMerge", dependencies: ["DocCore", "DocSource", "DocFiles"]),
    .target(
        name: "DocEngine", dependencies: ["DocCore", "DocSource", "DocSyntax", "DocPlan", "DocFiles", "DocSchema"]),
    .target(
        name: "DocServer",
        dependencies: ["DocCore", "DocSource", "DocSyntax", "DocPlan", "DocFiles", "DocEngine", "CDocDaemon"]),
    .target(
        name: "DocQuery", dependencies: ["DocCore", "DocSource", "DocSyntax", "DocFiles", "DocEngine", "DocHTTP"],
        exclude: isOnMac ? [] : [privacyManifest],
        resources: isOnMac ? [.copy(privacyManifest)] : nil),
    .target(name: "DocTerminal", dependencies: ["DocCore", "DocSource", "DocSyntax", "DocEngine", "CEditLine"]),
    .executableTarget(
        name: "DocShell",
        dependencies: [
            "DocCore", "DocSource", "DocSyntax", "DocFiles", "DocEngine", "DocHTTP", "DocServer", "DocSQLite",
            "DocPostgres", "DocMongo", "DocMerge", "DocTerminal",
        ]),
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
    name: "Fuzzer", dependencies: ["DocQuery"], path: "Tests/DocQueryTests/Properties",
    swiftSettings: [.define("FUZZING"), .unsafeFlags(["-parse-as-library"])])
let tests: Target = .testTarget(name: "DocQueryTests", dependencies: ["DocQuery"])

let package = Package(
    name: "docshell",
    // The first with Int128, for exact decimals, and with the standard library's atomics.
    platforms: [.macOS(.v15), .iOS(.v18)],
    products: [
        .library(name: "DocQuery", targets: ["DocQuery"]),
        .executable(name: "docshell", targets: ["DocShell"]),
    ],
    targets: modules + shims + (isToolchainOnly ? [] : systemShims)
        + [Context.environment["DOCSHELL_FUZZ"] == nil ? tests : fuzzer]
)
